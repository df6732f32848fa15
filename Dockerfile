# MIESC with the recommended tools. docs/releasing.md shows how to run it.

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/miesc --root /usr/local --no-track

# Debian 12 has Python 3.11, for which the Python tools are pinned. Aderyn's archive needs xz.
FROM docker.io/library/node:22-bookworm-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git python3 python3-venv xz-utils \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner node --group node /opt/miesc
COPY --from=build /usr/local/bin/miesc /usr/local/bin/
ENV MIESC_HOME=/opt/miesc

# Mythril's pyethash has no wheel, so installing it takes a C compiler. The image does without.
FROM base AS tools
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev python3-dev
USER node
RUN miesc tools install --recommended

FROM base
COPY --from=tools --chown=node:node /opt/miesc /opt/miesc
USER node
WORKDIR /work
ENTRYPOINT ["miesc"]
CMD ["--help"]
