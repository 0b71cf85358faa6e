#!/bin/sh
# For a pull request: saves the plan, and prints it as Markdown for a comment. Keep the file for apply.sh.
# Usage: review.sh STACK FILE
set -eu

table=$(npx --no -- pulumi-baremetal plan --stack "$1" --refresh --out "$2")
printf '### What merging this does to %s\n\n```text\n%s\n```\n' "$1" "$table"
