name: Stand-in for actions/upload-artifact
description: Zips the files into a folder from which the test adds them to the run
inputs:
  name:
    description: The artifact's name
  path:
    description: A file or a glob
runs:
  using: composite
  steps:
    - shell: python3 -I {0}
      run: |
        import glob, os, zipfile
        (file,) = glob.glob(os.environ["FILES"])
        with zipfile.ZipFile("upload.zip", "w") as archive:
            archive.write(file, os.path.basename(file))
        os.rename("upload.zip", "{STAND_IN}/uploads/{NAME}".format_map(os.environ))
      env:
        NAME: ${{ inputs.name }}
        FILES: ${{ inputs.path }}
