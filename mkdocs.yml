site_name: resizecheck
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: generate/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - pins.md
      - pipelines.md
      - inputs.md
      - detectors.md
      - diagnosis.md
      - ports.md
      - outside.md
      - serving.md
      - sweeps.md
      - platforms.md
  - Concepts:
      - resizing.md
      - verdicts.md
      - passing.md
      - glossary.md
  - Reference:
      - commands.md
      - python.md
      - libraries.md
      - results.md
      - causes.md
      - methods.md
      - release-notes.md
  - Findings:
      - report.md
      - known-bugs.md
      - processors.md
      - decoders.md
      - translation.md
      - onnx-attributes.md
      - support.md
      - nearest-history.md
  - Contributing:
      - development.md
      - architecture.md
      - adapters.md
