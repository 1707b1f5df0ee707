"""Everything that talks to GitHub, and the only user of PyGithub."""
