# Written by `sizer observe`. Commit it with its workload, and don't edit it.
format_version: 1
services:
  login:
    made_from: {profile: keycloak, observe: d367e351451f, values: 44136fa355b3, csv: a5f7d0622e66}
    source: history.csv
    start: 2026-08-03T00:00:00
    end: 2026-12-20T00:00:00
    step: 86400s
    moments:
    - at: 2026-12-16T00:00:00
      inputs: {logins: 49.6/s, refreshes: 131/s}
    outline: [0.79, 0.82, 0.8, 0.84, 0.79, 0.85, 0.81, 0.87, 0.86, 0.81, 0.86, 0.84, 0.86, 0.88, 0.83, 0.89, 0.83,
      0.9, 0.91, 0.92, 0.87, 0.86, 0.92, 0.92, 0.93, 0.93, 0.92, 0.93, 0.9, 0.92, 0.94, 0.93, 0.96, 0.94, 0.91,
      0.94, 0.98, 0.94, 0.95, 0.92, 0.94, 0.94, 0.97, 0.98, 0.92, 1, 0.96]
    trend: {rule: cpu, slope: 0.4812, level: 0.9672, scatter: 0.0176, years: 0.3833}
    cpu:
      server:
        inputs: {logins: 49.6/s, refreshes: 131/s}
        busy_vcpu: 6.15218
        profile_vcpu: 4.39833
        fixed_vcpu: 0.0772787
    peak_cpu:
      server:
        vcpu: 6.32
        inputs: {logins: 49.6/s, refreshes: 131/s}
    notes:
    - {code: coarse-step, message: 'a step of 1 day is too coarse to show a short peak, unless each value is the
        highest of its step'}
complete: true
