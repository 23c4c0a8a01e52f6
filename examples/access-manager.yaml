# A university's single sign-on, sized for the login storm on enrolment morning.
policy: {max_utilization: 70%}
services:
  sso:
    profile: access-manager
    inputs:
      logins: 90000 per 10 min
      login_type: identity-injection
      session_assurance: true
      sessions: 60k
      hits: 3k
      daily_logins: 120k
    accept: [analytics-lag]   # the graphs may lag for those ten minutes
