# The manual as a web site. `python3 packaging/bootstrap.py docs` builds it with Zensical.
site_name: milgui
site_description: A desktop app for multiple-instance learning
site_dir: build/site
use_directory_urls: false  # so that the pages also open from a folder

exclude_docs: |
  *.py
  __pycache__/
  /example-plugin/

validation:
  not_found: warn
  anchors: warn

theme:
  font: false  # or it would load web fonts
  logo: images/logo.svg
  favicon: images/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [site.css]

extra:
  generator: false

# Only what GitHub's Markdown also has.
markdown_extensions:
  - tables
  - sane_lists
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false}  # keywords and settings are no arguments
            docstring_section_style: list
            extensions: [packaging/api_docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            preload_modules: [engine]
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - getting-started.md
  - Tutorials:
      - tutorials/citation-knn.md
      - tutorials/famer.md
      - tutorials/pictures.md
      - tutorials/slides.md
      - tutorials/molecules.md
      - tutorials/paper-table.md
  - How-to guides:
      - how-to/open-data.md
      - how-to/run.md
      - how-to/inspect.md
      - how-to/tune-and-compare.md
      - how-to/studies.md
      - how-to/new-bags.md
      - how-to/projects.md
      - how-to/pictures.md
      - how-to/molecules.md
      - how-to/cytometry.md
      - how-to/regression.md
      - how-to/survival.md
      - how-to/several-labels.md
      - how-to/large-data.md
      - how-to/cluster.md
      - how-to/python.md
      - how-to/plug-ins.md
  - Ideas:
      - ideas/mil.md
      - ideas/honest-scores.md
      - ideas/citation-knn.md
      - ideas/famer.md
      - ideas/auto.md
      - ideas/how-it-works.md
  - Reference:
      - reference/methods.md
      - reference/formats.md
      - reference/command-line.md
      - reference/api.md
      - reference/scores.md
      - reference/files.md
      - reference/limits.md
      - reference/weka.md
      - benchmarks.md
  - Development:
      - architecture.md
      - building.md
