self-hosted-runner:
  labels: [gpu, cuda-c]
