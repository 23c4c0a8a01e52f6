# Written by `sizer observe`. Commit it with its workload, and don't edit it.
format_version: 1
services:
  login:
    made_from: {profile: queried, observe: 4a4f23e9c5fa, values: 44136fa355b3}
    source: Prometheus
    start: 2026-09-05T01:00:00Z
    end: 2026-12-04T00:00:00Z
    step: 3600s
    moments:
    - at: 2026-12-03T09:00:00Z
      inputs: {requests: 60/s}
    outline: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
      1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
    trend: {rule: cpu, slope: 0.0, level: 1.0, scatter: 0.0, years: 0.2464}
    cpu:
      server:
        inputs: {requests: 60/s}
        busy_vcpu: 8
        profile_vcpu: 4
    notes:
    - {code: queries, message: 'the profile''s queries were only read in nowhere, and never tried on the real product;
        it is made up'}
    - {code: coarse-step, message: 'a step of 1 h is too coarse to show a short peak, unless each value is the highest
        of its step'}
    - {code: ignored, message: '`ignore` leaves out none of the history'}
  exported:
    made_from: {profile: queried, observe: 0e160d9ad38c}
    source: history.csv
    start: 2026-12-01T00:00:00
    end: 2026-12-03T00:00:00
    step: 86400s
    moments:
    - at: 2026-12-02T00:00:00
      inputs: {requests: 20/s}
    outline: [0.75, 1, 0.45]
    notes:
    - {code: summed, message: 'requests is the sum of 2 columns (pod-a, pod-b); some have gaps in 1 row, and count
        as zero there'}
    - {code: window, message: 'a CSV''s window is all its rows, whatever --window, --until and --step say'}
    - {code: coarse-step, message: 'a step of 1 day is too coarse to show a short peak, unless each value is the
        highest of its step'}
complete: true
