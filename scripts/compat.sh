#!/usr/bin/env bash
# Holds the checkout to what the last release offered to other programs: the exported Go names
# outside internal/, and openapi.yaml. compat/go.mod pins the two tools.
#
#   compat.sh check     fail on a change that would break a program written against the release
#   compat.sh baseline  make this checkout the release that later ones are held to
set -euo pipefail
cd "$(dirname "$0")/.."

# It holds the release's openapi.yaml, and go/IMPORT_PATH.export for each of its packages.
baseline=compat/baseline
tools=$PWD/bin/compat

install_tools() {
	GOBIN=$tools go -C compat install tool
}

importable_packages() {
	go list -f '{{if ne .Name "main"}}{{.ImportPath}}{{end}}' ./... | grep -Ev '/internal(/|$)'
}

# Each package of the baseline is checked, so one that has been removed fails too.
check_go() {
	local files file package breaks status=0
	files=$(find "$baseline/go" -name '*.export' | sort)
	if [[ -z $files ]]; then
		echo "There is no package in $baseline/go" >&2
		return 1
	fi
	for file in $files; do
		package=${file#"$baseline/go/"}
		package=${package%.export}
		# apidiff fails only if it cannot load a package. What it finds, it prints.
		if ! breaks=$("$tools/apidiff" -incompatible "$file" "$package"); then
			status=1
		elif [[ -n $breaks ]]; then
			printf 'These changes to %s break the last release:\n%s\n' "$package" "$breaks" >&2
			status=1
		else
			echo "No breaking changes to $package"
		fi
	done
	return "$status"
}

# To oasdiff the loss of a parameter is only a warning. compat/severity.txt lists what it would pass
# altogether, though a program may rely on it: an optional field, a default, or a name in a generated SDK.
# The status awaiting_approval and the verb plan are left out of both, since only a config that asks for them gives them.
check_http() {
	sed 's/, awaiting_approval]$/]/; s/, admin, plan]/, admin]/' "$baseline/openapi.yaml" >"$tools/released.yaml"
	sed 's/, awaiting_approval]$/]/; s/, admin, plan]/, admin]/' openapi.yaml >"$tools/present.yaml"
	"$tools/oasdiff" breaking --fail-on WARN --severity-levels compat/severity.txt "$tools/released.yaml" "$tools/present.yaml"
}

write_baseline() {
	local packages package file
	packages=$(importable_packages)
	rm -rf "$baseline"
	for package in $packages; do
		file=$baseline/go/$package.export
		mkdir -p "$(dirname "$file")"
		# Export data names the source files, so -trimpath keeps this machine's directories out of it.
		CGO_ENABLED=0 GOFLAGS="${GOFLAGS:-} -trimpath" "$tools/apidiff" -w "$file" "$package"
	done
	cp openapi.yaml "$baseline/openapi.yaml"
}

case ${1:-} in
check)
	install_tools
	status=0
	check_go || status=1
	check_http || status=1
	exit "$status"
	;;
baseline)
	install_tools
	write_baseline
	;;
*)
	echo "usage: $0 check | baseline" >&2
	exit 2
	;;
esac
