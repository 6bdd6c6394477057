#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A kernel that demands signed modules, as under Secure Boot. No guest can enrol
# a key with the firmware, so the debug kernel's own key stands in for one.

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

kernel=/lib/modules/$(uname -r)/build
consumer=$PMULAB_BUILD/selftests/install/programs/consumer
module=$scratch/pmulab.ko

# sign KEY CERTIFICATE
sign()
{
	cp "$PMULAB_MODULE" "$module"
	"$kernel/scripts/sign-file" sha256 "$1" "$2" "$module"
}

# The commands of docs/install.md, short of the enrolment.
unknown_key_is_refused()
{
	openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 -subj /CN=pmulab/ \
		-keyout "$scratch/mok.key" -outform DER -out "$scratch/mok.der"
	sign "$scratch/mok.key" "$scratch/mok.der"
	same pmulab "$(modinfo -F signer "$module")"
	refused 'rejected|not permitted' insmod "$module"
}

trusted_key_is_accepted()
{
	sign "$kernel/certs/signing_key.pem" "$kernel/certs/signing_key.x509"
	insmod "$module"
	same '200000 100000' "$("$consumer")"
	pmulab doctor
}

check 'the unsigned module is refused' refused 'rejected|not permitted' insmod "$PMULAB_MODULE"
check 'pmulab_open speaks of signing' refused '\<sign' "$consumer"
check 'pmulab doctor speaks of signing' refused '\<sign' pmulab doctor
check 'a key that is not enrolled is refused' unknown_key_is_refused
if [ "$PMULAB_KERNEL" = debug ]; then
	check 'signed with a trusted key, it loads and counts' trusted_key_is_accepted
fi
finish
