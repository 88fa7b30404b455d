# From the top of the repository:
#
#   docker build -f examples/docker/Dockerfile --build-arg VERSION=$(git describe --tags --always) -t mcplug .
#   export MCPLUG_TOKEN=$(openssl rand -hex 32)
#   docker run -e MCPLUG_TOKEN -p 127.0.0.1:8080:8080 mcplug
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION=$VERSION

# plug itself needs only CA certificates. Node is here for the servers, which are
# installed now so that no start waits for a download.
FROM node:22-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates tini \
 && rm -rf /var/lib/apt/lists/* \
 && npm install --global @modelcontextprotocol/server-everything@2026.8.31
COPY --from=build /src/bin/plug /usr/local/bin/
COPY examples/docker/mcplug.cfg.json /etc/mcplug/
ENV MCPLUG_STATE_DIR=/home/node/state MCPLUG_KEYRING=file
USER 1000
EXPOSE 8080
# tini reaps the processes that a server leaves behind.
ENTRYPOINT ["tini", "--", "plug", "-config", "/etc/mcplug/mcplug.cfg.json"]
CMD ["-log-format", "json"]
