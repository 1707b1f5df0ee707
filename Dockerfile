# The image that measures. It holds the bot and the Pythons; the frameworks go in a cache that is mounted.
# BASE may be any Debian or Ubuntu image, such as one of NVIDIA's for a wheel that needs a system CUDA.
ARG BASE=debian:bookworm-slim
ARG MICROMAMBA=mambaorg/micromamba:2.9.0
FROM ${MICROMAMBA} AS micromamba

FROM ${BASE}
# git is for `name @ git+URL` among the config's requirements.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/*
# The system's certificates, so that a base image can add those of a private mirror.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    REQUESTS_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt

# From conda-forge, because OneFlow's CI builds for 3.7, which neither Debian nor uv offers.
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
RUN for version in 3.7 3.8 3.9 3.10 3.11 3.12 3.13 3.14 3.15; do \
        micromamba create --quiet --yes --root-prefix /tmp/mamba --prefix "/opt/python/$version" \
            --override-channels --channel conda-forge "python=$version" \
        && ln -s "/opt/python/$version/bin/python$version" /usr/local/bin/ || exit 1; \
    done \
    && rm -rf /tmp/mamba

WORKDIR /opt/speed-stats
COPY .ci/requirements.txt .ci/
COPY bot/action/install.py bot/action/
ARG SPEED_STATS_INDEX
RUN UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 python3.14 -I bot/action/install.py /opt/venv
COPY bot bot
COPY templates templates
# The container runs as the runner's user, whatever umask the checkout had.
# Wheels are mounted at their own paths, which may lead through a home folder of the image.
RUN chmod -R a+rX . && find /root /home -maxdepth 1 -type d -exec chmod a+x {} +

# The NVIDIA runtime mounts the driver: `compute` is CUDA and `utility` is NVML.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    SPEED_STATS_CACHE=/cache \
    HOME=/tmp \
    USER=speed-stats
WORKDIR /tmp
ENTRYPOINT ["/opt/venv/bin/python", "-I", "-m", "bot"]
