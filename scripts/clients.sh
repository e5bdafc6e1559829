#!/usr/bin/env bash
# Installs what the tests of the generated SDKs, MCP, the API browser and PgBouncer need. Lock
# files pin the versions. A part that cannot be had is left out, and its tests say so.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
cache=$(scripts/tools.sh dir)

say() { echo "tools: $*" >&2; }

# from_npm installs a directory's packages into the cache. internal/testenv takes
# installed.json to mean that they are all there.
from_npm() {
	local dir=$cache/npm/${1##*/}
	! cmp -s "$1/package-lock.json" "$dir/installed.json" || return 0
	say "installing the packages of $1 into $dir"
	rm -rf "$dir"
	mkdir -p "$dir"
	cp "$1/package.json" "$1/package-lock.json" "$dir"
	(cd "$dir" && npm ci --ignore-scripts --no-audit --no-fund >&2) && cp "$1/package-lock.json" "$dir/installed.json"
}

from_debian() {
	say "installing $1"
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$1" >/dev/null
}

go -C examples/sdk-go mod download || say "could not download oapi-codegen"

if command -v npm >/dev/null; then
	for dir in examples/sdk-typescript internal/testenv/{node,mcp}; do
		from_npm "$dir" || say "could not install the packages of $dir"
	done
fi

if ((EUID == 0)) && command -v apt-get >/dev/null; then
	command -v chromium chromium-browser google-chrome >/dev/null || from_debian chromium || say "could not install chromium"
	command -v pgbouncer /usr/sbin/pgbouncer >/dev/null || from_debian pgbouncer || say "could not install pgbouncer"
fi
