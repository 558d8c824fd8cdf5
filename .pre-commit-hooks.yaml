- id: handrail
  name: Handrail
  description: Looks for prompt injections and secrets in the files that are being committed.
  entry: handrail scan
  language: python
  types: [text]
  require_serial: true # each process would load the model anew
