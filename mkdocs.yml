site_name: Seasoned
site_description: Optimization that learns from experience
site_dir: build/site
use_directory_urls: false
strict: true
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
exclude_docs: site/*.py
not_in_nav: source/
hooks: [docs/site/pages.py]
extra_css: [site/style.css]

theme:
  name: material
  font: false  # The site loads nothing from elsewhere.
  icon: {logo: material/chart-timeline-variant-shimmer}
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true

nav:
  - Home:
      - Start here: index.md
      - installing.md
      - Changelog: source/CHANGELOG.md
      - architecture.md
  - Guides:
      - Recurring MIPs: [learning.md, solving.md, modellers.md, updating.md, report.md, cluster.md, search.md, search-decisions.md]
      - Trained models: [predictors.md, embedding.md, optimizing.md]
      - From data to a decision: [prescribing.md, simulators.md]
      - Rules: [rules.md, interview.md]
      - Algorithms: [tuning.md, selection.md, features.md, csp.md]
      - Heuristics: [heuristics.md, tree-search.md, descent.md, estimates.md]
      - Input: [files.md, tables.md, families.md, limits.md]
  - Examples:
      - examples/README.md
  - Figures: [methods.md, benchmarks.md, exactness.md, timings.md, embedding-benchmarks.md, surrogate-benchmarks.md]
  - Reference:
      - Overview: reference.md
