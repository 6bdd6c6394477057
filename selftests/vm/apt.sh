# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Debian packages: installed on this machine, or fetched through a private apt
# configuration that leaves the system's alone. Source cache.sh first.

# The release whose backports hold the newest kernel.
NEWEST_SUITE=trixie

# need PACKAGE...: install those that are missing.
need()
{
	local package missing=() apt_get=()

	command -v dpkg-query >/dev/null ||
		die "the guests need Debian 12; HOST=1 runs on this machine instead"
	local -A installed
	while read -r package; do
		installed[$package]=1
	done < <(dpkg-query -Wf '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null |
		 sed -n 's/^installed //p')
	for package; do
		[ "${installed[$package]-}" ] || missing+=("$package")
	done
	[ ${#missing[@]} != 0 ] || return 0

	echo "Installing ${missing[*]}" >&2
	[ "$EUID" = 0 ] || apt_get=(sudo)
	apt_get+=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
	# An unrelated source that is out of reach must not stop the installation.
	"${apt_get[@]}" update >&2 || true
	"${apt_get[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

# mirror LABEL: where the system gets the archive with this label.
mirror()
{
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

debian_mirror()
{
	local uri=${PMULAB_MIRROR:-$(mirror Debian)}

	[ "$uri" ] || die "apt knows no Debian mirror: run apt-get update, or set PMULAB_MIRROR"
	echo "$uri"
}

apt_sources()
{
	local deb='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	local main security

	main=$(debian_mirror)
	security=${PMULAB_SECURITY_MIRROR:-$(mirror Debian-Security)}
	echo "$deb $main $1 main"
	if [ "$1" = "$NEWEST_SUITE" ]; then
		echo "$deb $main $1-backports main"
	else
		echo "$deb ${security:-${main%/}-security} $1-security main"
	fi
}

# use_apt SUITE ARCHITECTURE: point this shell's apt at an empty system of that
# kind. Call it in a subshell, or after the last need.
use_apt()
{
	local dir=$CACHE/apt-$1-$2 sources

	unset APT_CONFIG
	sources=$(apt_sources "$1")
	mkdir -p "$dir"/{lists/partial,cache/archives/partial,empty}
	export APT_CONFIG=$dir/apt.conf
	(
		flock 8
		[ -z "$(find "$dir" -maxdepth 1 -name updated -mmin -180)" ] || exit 0
		echo "$sources" >"$dir/sources.list"
		: >"$dir/status"
		cat >"$APT_CONFIG" <<-END
			Dir::State "$dir";
			Dir::State::status "$dir/status";
			Dir::Cache "$dir/cache";
			Dir::Etc::SourceList "$dir/sources.list";
			Dir::Etc::SourceParts "$dir/empty";
			Dir::Etc::Preferences "$dir/empty/none";
			Dir::Etc::PreferencesParts "$dir/empty";
			APT::Architecture "$2";
			APT::Architectures { "$2"; };
			APT::Sandbox::User "$(id -un)";
			Acquire::Languages "none";
			Acquire::Retries "3";
		END
		apt-get -qq update --error-on=any >&2
		touch "$dir/updated"
	) 8>"$dir/lock"
}

# dependency PACKAGE PATTERN: the name of what PACKAGE's latest version needs.
dependency()
{
	apt-cache show --no-all-versions "$1" | sed -n 's/^Depends: //p' | tr ',|' '\n' |
		awk -v pattern="$2" '$1 ~ pattern && !found++ { print $1 } END { exit !found }' ||
		die "$1 depends on nothing like $2"
}

# unpack DIRECTORY PACKAGE...
unpack()
{
	local into=$1 debs deb
	shift
	debs=$(mktemp -d "$PWD/debs.XXXXXX")
	(cd "$debs" && apt-get -qq download "$@")
	mkdir -p "$into"
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$into"
	done
	rm -r "$debs"
}

# packages TARGET...: those that selftests/packages lists for them.
packages()
{
	awk -v targets=" $* " 'index(targets, " " $1 " ") { $1 = ""; print }' \
		"$TOP/selftests/packages"
}
