# `mkdocs build` writes the manual to site/, and `mkdocs serve` shows it while you edit.
site_name: popsim
site_description: Evolutionary games with individual agents, beside the equations that predict them
strict: true
use_directory_urls: false # so that the pages also open from disk
exclude_docs: |
  *.py
  __pycache__/
  gallery_source/
watch: [popsim]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # its fonts would come from Google
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra_css: [manual.css]
extra:
  generator: false

hooks: [docs/site_hooks.py]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_options: { returns_multiple_items: false, returns_named_value: false }
            docstring_section_style: list
            show_root_heading: true
            show_bases: false
            show_source: false
            separate_signature: true
            members_order: source
            filters: ["!^_"]

nav:
  - Home: index.md
  - Start:
      - tutorial.md
      - Notebook: example.ipynb
      - gallery.md
  - How to:
      - recipes.md
      - scenarios.md
      - formulas.md
      - attributes.md
      - rates.md
      - roles.md
      - equations.md
      - solving.md
      - sweeps.md
      - bifurcations.md
      - fitting.md
      - learning.md
      - stochastic-games.md
      - mesa.md
      - app.md
      - extending.md
  - Mathematics:
      - models.md
      - stability.md
      - finite-populations.md
      - networks-theory.md
      - adaptive-dynamics.md
      - learning-theory.md
  - Reference:
      - keys.md
      - rules.md
      - learners.md
      - commands.md
      - python.md
      - results.md
      - files.md
      - performance.md
  - contributing.md
