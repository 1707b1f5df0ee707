"""What `action.yml` runs: it turns inputs into commands, and puts the measuring ones in a container."""
