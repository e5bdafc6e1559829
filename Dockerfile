# docker build --build-arg VERSION="$(git describe --tags --always)" -t tofugate .
# docs/deploying.md says how to run the image, and how to bake providers into it.

FROM ghcr.io/opentofu/opentofu:1.11.5-minimal AS tofu

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/tofugate ./cmd/tofugate \
    && mkdir /out/data

# It has no shell. Unlike distroless/static it has glibc, for providers that were built with cgo.
FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=tofu /usr/local/bin/tofu /usr/local/bin/tofu
COPY --from=build /out/tofugate /usr/local/bin/tofugate
COPY --from=build --chown=65532:65532 /out/data /var/lib/tofugate
COPY LICENSE NOTICE /usr/share/doc/tofugate/
LABEL org.opencontainers.image.licenses=MPL-2.0 \
      org.opencontainers.image.source=https://github.com/tofugate/tofugate

ENV TOFUGATE_PLUGIN_DIRS=/opt/tofugate/providers
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /etc/tofugate
VOLUME /var/lib/tofugate
EXPOSE 8080

HEALTHCHECK --interval=10s --timeout=6s --start-period=2m \
    CMD ["tofugate", "health", "--config", "/etc/tofugate/tofugate.yaml", "--listen", ":8080"]
ENTRYPOINT ["tofugate"]
CMD ["serve", "--config", "/etc/tofugate/tofugate.yaml", "--listen", ":8080", "--data-dir", "/var/lib/tofugate"]
