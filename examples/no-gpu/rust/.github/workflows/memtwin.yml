name: memtwin
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The tarball that `npm pack` makes in a clone of memtwin. It needs no compiler and no CUDA toolkit.
      - run: npm install --global ./tools/memtwin-0.2.0.tgz
      # Built first, so that only the tests run under the check.
      - run: cargo test --no-run
      - run: memtwin check --no-gpu -- cargo test
