#!/bin/sh
# The service is neither enabled nor started, since its config has yet to name a provider.
set -e
getent passwd tofugate >/dev/null ||
	useradd --system --user-group --home-dir /var/lib/tofugate --shell /usr/sbin/nologin tofugate
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
