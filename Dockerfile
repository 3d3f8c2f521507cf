# kapp with ytt and sops, for pipelines that would otherwise run on Alpine. Run `deno task release` first.
FROM debian:trixie-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*

FROM base AS tools
ARG TARGETARCH
ARG YTT_VERSION=v0.52.1
ARG SOPS_VERSION=v3.10.2
RUN apt-get update && apt-get install -y --no-install-recommends curl
WORKDIR /downloads
RUN set -eu; \
  fetch() { \
    curl -fsSL --retry 3 -O "$2/$3" -O "$2/$4"; \
    grep "[ /]$3\$" "$4" | sha256sum --check --strict; \
    install -D "$3" "/tools/$1"; \
  }; \
  fetch ytt "https://github.com/carvel-dev/ytt/releases/download/$YTT_VERSION" \
    "ytt-linux-$TARGETARCH" checksums.txt; \
  fetch sops "https://github.com/getsops/sops/releases/download/$SOPS_VERSION" \
    "sops-$SOPS_VERSION.linux.$TARGETARCH" "sops-$SOPS_VERSION.checksums.txt"

FROM base
ARG TARGETARCH
COPY --from=tools /tools/ /usr/local/bin/
COPY --chmod=755 dist/release/kapp-linux-$TARGETARCH /usr/local/bin/kapp
COPY LICENSE THIRD_PARTY_NOTICES.txt /usr/share/doc/kapp-deno/
WORKDIR /work
# CI systems start a shell in a job's image, and some mount the checkout as root, so there is no ENTRYPOINT or USER.
CMD ["kapp", "--help"]
