name: irlint
description: Finds what ML compilers will reject, and shows it as annotations.
inputs:
  paths:
    description: Files and folders to check, one on each line.
    default: "."
  args:
    description: Further flags of `irlint check`, separated by spaces.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    # The inputs reach the shell as variables, never as code.
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        "$PYTHON" -m pip install --quiet --target "$RUNNER_TEMP/irlint" "$GITHUB_ACTION_PATH"
        paths=() flags=()
        while IFS= read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$INPUT_PATHS"
        read -r -d '' -a flags <<< "$INPUT_ARGS" || true
        PYTHONPATH="$RUNNER_TEMP/irlint" "$PYTHON" -P -m irlint check --output-format github \
          "${flags[@]}" -- "${paths[@]}"
