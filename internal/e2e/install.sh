#!/usr/bin/env bash
# Installs the third-party programs that the end-to-end tests run, and starts
# none of them. With the argument "node", only Node and the npm packages.
# What is already there is left alone.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/mcplug-e2e
export PATH=$cache/conda/bin:$PATH

fail() {
	echo "install.sh: $*" >&2
	exit 1
}

from_debian() {
	command -v apt-get >/dev/null || fail "the end-to-end tests need Debian, for: $*"
	local package missing=() sudo=()
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" bash -euc '
		# Debian starts a server as it installs it, unless this file forbids that.
		policy=/usr/sbin/policy-rc.d
		if [[ ! -e $policy ]]; then
			trap "rm -f $policy" EXIT
			printf "#!/bin/sh\nexit 101\n" >$policy
			chmod +x $policy
		fi
		apt-get update -q
		DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@"
	' bash "${missing[@]}"
}

# from_conda PROGRAM PACKAGE
from_conda() {
	[[ ! -x $cache/conda/bin/$1 ]] || return 0
	command -v micromamba >/dev/null || fail "$2 comes from conda-forge: install micromamba and run this again"
	local verb=create
	[[ ! -d $cache/conda/conda-meta ]] || verb=install
	micromamba "$verb" -qy -p "$cache/conda" --override-channels -c conda-forge "$2"
}

from_npm() {
	# The copy inside node_modules is made last, so an interrupted install is redone.
	local installed=$cache/node_modules/.installed-lock.json
	! cmp -s "$here/package-lock.json" "$installed" || return 0
	cp "$here/package.json" "$here/package-lock.json" "$cache"
	(cd "$cache" && npm ci --ignore-scripts --no-audit --no-fund)
	cp "$here/package-lock.json" "$installed"
}

mkdir -p "$cache"
if [[ ${1:-} != node ]]; then
	from_debian chromium dbus gnome-keyring mariadb-server nginx openssh-client openssh-server postgresql procps prometheus xauth xdotool xvfb zenity
	from_conda mongod mongodb=8
fi
from_conda node nodejs=22
from_npm
