site_name: choquet_opt
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            heading_level: 2
            group_by_category: false
            members_order: source
            inherited_members: true
            filters: ["!^_"]
            docstring_options:
              warnings: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Fitting:
      - command-line.md
      - choquet-estimators.md
      - signomial-estimators.md
      - saving.md
      - plots.md
      - datasets.md
  - Mathematics:
      - choquet-formulations.md
      - capacities.md
      - signomial-formulations.md
      - signomials.md
  - Research:
      - editing.md
      - plugins.md
      - solvers.md
      - search.md
      - studies.md
      - reproductions.md
  - Reference:
      - api.md
      - limits.md
      - performance.md
      - changelog.md
