- id: sizer-check
  name: sizer check
  description: Fail when a workload's proposed fleet doesn't hold its load.
  entry: sizer check
  language: python
  files: (^|[/.])workload\.ya?ml$
