# MIESC with the recommended tools. docs/releasing.md shows how to run it.

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/miesc --root /usr/local --no-track

# Debian 12 has Python 3.11, for which the Python tools are pinned.
FROM docker.io/library/node:22-bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner node --group node /opt/miesc
COPY --from=build /usr/local/bin/miesc /usr/local/bin/
USER node
ENV MIESC_HOME=/opt/miesc
RUN miesc tools install --recommended && rm -rf ~/.cache ~/.npm
WORKDIR /work
ENTRYPOINT ["miesc"]
CMD ["--help"]
