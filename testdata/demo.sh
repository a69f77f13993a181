#!/bin/sh
# Tells the README's story in a temporary folder. It needs toolctl on the PATH.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
cp "$checkout/docs/shop.sqlite" .

say() { printf '\n# %s\n' "$1"; }
show() {
	printf '$ %s\n' "$1"
	sh -c "$1" 2>&1
}

say "Point toolctl at a database."
show "toolctl init --source shop=sqlite:shop.sqlite --writable"

say "Look at a row, and at what refers to it."
show "toolctl get customer 2 --with invoice"

say "See what a delete would take, run it, and undo it. On a terminal, it shows this and asks."
delete="toolctl sql \"delete from customer where name = 'Grace'\""
show "$delete --preview"
show "$delete --yes >/dev/null"
show "toolctl undo 1 --yes"

say "A shell cannot pass a customer to the README's own tool. Its twin takes an ID."
mkdir tools
sed -n '/^# tools\/unpaid.yaml/,/^```/p' "$checkout/README.md" | sed '$d' >tools/unpaid.yaml
show "toolctl run unpaid --input='{\"customer\":3}'" && exit 1
show "toolctl run unpaid_by_id customer_id=3 --format=table"
