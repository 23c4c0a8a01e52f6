format_version: 1
name: our-widget
extends: profile.yaml
sources: {lab: {title: Our lab}}
figures:
  rate: {per: vcpu, values: {large: 200}}
