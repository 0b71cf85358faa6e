#!/bin/sh
# After the merge: does the harm that was reviewed, and refuses any other.
# Usage: apply.sh STACK FILE
set -eu

npx --no -- pulumi-baremetal apply --stack "$1" --plan "$2" --refresh --yes --continue-on-error
