#!/usr/bin/env bash
# Installs the programs and providers of internal/testenv/pins.txt into a cache
# outside the checkout. What the cache holds already is left alone.
#
#   tools.sh dir                   print the cache's path
#   tools.sh conda [PACKAGE...]    install from conda-forge, if micromamba, mamba or conda exists
#   tools.sh install [PACKAGE...]  the same, then ask tofu or terraform for providers still missing
#   tools.sh oracle                install internal/testenv/pins-oracle.txt, into oracle/ in the cache
#
# With no PACKAGE, it takes every pin. The cache holds programs in conda/bin, and
# providers in mirror/, an unpacked filesystem mirror.
set -euo pipefail
shopt -s nullglob

pins=$(cd "$(dirname "$0")/.." && pwd)/internal/testenv/pins.txt
platform=$(go env GOHOSTOS)_$(go env GOHOSTARCH)

# PostgreSQL refuses to run as root, so root's cache is where other users can read it.
# internal/testenv makes the same choice.
umask 022
if [[ -n ${TOFUGATE_TOOLS:-} ]]; then
	cache=$TOFUGATE_TOOLS
	[[ $cache == /* ]] || { echo "TOFUGATE_TOOLS must be an absolute path" >&2; exit 2; }
elif ((EUID == 0)); then
	cache=/var/cache/tofugate
else
	cache=${XDG_CACHE_HOME:-$HOME/.cache}/tofugate
fi

say() { echo "tools: $*" >&2; }

# first_of prints the first of its arguments that is a command.
first_of() {
	local name
	for name; do
		command -v "$name" && return
	done
	return 1
}

# pinned prints "PACKAGE VERSION [SOURCE]" for each package named, or for all.
pinned() {
	local package
	(($#)) || grep '^[a-z]' "$pins"
	for package; do
		grep "^$package " "$pins" || { say "$package is not in $pins"; return 1; }
	done
}

# have PACKAGE VERSION [SOURCE] succeeds if the cache holds that pin.
have() {
	local found=("$cache/conda/conda-meta/$1-$2"-*.json)
	[[ -z $3 ]] || found=("$cache/mirror/registry.terraform.io/$3/$2/$platform/$1"*)
	[[ -e ${found[0]:-} ]]
}

# link SOURCE VERSION [BINARY] enters a provider into the mirror. tofu and terraform
# each look under their own default registry, so it goes under both.
link() {
	local host dir
	[[ -n ${3:-} ]] || return 0
	for host in registry.opentofu.org registry.terraform.io; do
		dir=$cache/mirror/$host/$1/$2/$platform
		mkdir -p "$dir"
		ln -sf "$3" "$dir/"
	done
}

from_conda() {
	local conda package version source specs=() verb=create
	conda=$(first_of micromamba mamba conda) || return 0
	while read -r package version source; do
		have "$package" "$version" "$source" || specs+=("$package=$version")
	done <<<"$wanted"
	((${#specs[@]})) || return 0

	say "installing ${specs[*]} into $cache"
	[[ ! -d $cache/conda/conda-meta ]] || verb=install
	mkdir -p "$cache"
	"$conda" "$verb" --yes --quiet --prefix "$cache/conda" --override-channels --channel conda-forge "${specs[@]}" >&2

	# conda-forge files every provider under hashicorp/, whoever publishes it.
	while read -r package version source; do
		[[ -z $source ]] ||
			link "$source" "$version" "$cache"/conda/plugins/*/*/"${source#*/}/$version/$platform/$package"*
	done <<<"$wanted"
}

# from_cli gives up at the first failure: the tests then skip what needs a missing provider.
from_cli() {
	local cli package version source dir
	cli=$(first_of tofu terraform) || return 0
	while read -r package version source; do
		if [[ -z $source ]] || have "$package" "$version" "$source"; then
			continue
		fi
		say "fetching $source $version with $cli"
		dir=$cache/init/$package-$version
		mkdir -p "$dir"
		printf '{"terraform": {"required_providers": {"p": {"source": "%s", "version": "%s"}}}}\n' \
			"$source" "$version" >"$dir/main.tf.json"
		if ! CHECKPOINT_DISABLE=1 TF_DATA_DIR=$dir/data "$cli" -chdir="$dir" init -input=false -no-color </dev/null >/dev/null; then
			say "could not fetch $source; the tests that need a missing provider will be skipped"
			return 0
		fi
		link "$source" "$version" "$dir"/data/providers/*/"$source/$version/$platform/$package"*
	done <<<"$wanted"
}

case ${1:-} in
dir)
	echo "$cache"
	;;
conda | install)
	wanted=$(pinned "${@:2}")
	from_conda
	[[ $1 == conda ]] || from_cli
	;;
oracle)
	pins=${pins%.txt}-oracle.txt
	cache=$cache/oracle
	wanted=$(pinned)
	from_conda
	from_cli
	;;
*)
	echo "usage: $0 dir | conda [PACKAGE...] | install [PACKAGE...] | oracle" >&2
	exit 2
	;;
esac
