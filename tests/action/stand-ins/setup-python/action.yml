name: Stand-in for actions/setup-python
description: Names the Python that runs the tests
outputs:
  python-path:
    description: The interpreter
    value: ${{ env.STAND_IN_PYTHON }}
runs:
  using: composite
  steps:
    - shell: bash
      run: echo "Fetched a Python"
