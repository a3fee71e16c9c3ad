{{ fail "This chart is excluded." }}
