analyzer:
  language:
    strict-casts: true
    strict-inference: true
    strict-raw-types: true

formatter:
  page_width: 100

linter:
  rules:
    - always_declare_return_types
    - avoid_dynamic_calls
    - await_only_futures
    - camel_case_types
    - directives_ordering
    - non_constant_identifier_names
    - only_throw_errors
    - prefer_final_locals
    - prefer_single_quotes
    - type_annotate_public_apis
    - unawaited_futures
