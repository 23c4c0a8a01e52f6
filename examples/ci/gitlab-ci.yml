# Add to .gitlab-ci.yml, and set the variable SIZER_URL to sizer's git URL, with @TAG to pin it.
capacity:
  image: python:3.11
  script:
    - pip install "git+$SIZER_URL"
    - sizer check workload.yaml --format junit -o capacity.xml
  artifacts:
    when: always
    reports:
      junit: capacity.xml
