- id: irlint
  name: irlint
  description: Finds what ML compilers will reject, without running them.
  entry: irlint check --force-exclude
  language: python
  files: '\.(py|ipynb|jsonl?|onnx|onnxtxt|onnxtext|onnxjson|pb|textproto|txtpb|pbtxt|prototxt)$'
  require_serial: true
