# shellcheck shell=bash
# What test-lesson and lint-lesson need before they can start.

# Fails where there is no apt, or no way to be root.
install_debian() {
    local root=()
    ((EUID == 0)) || root=(sudo)
    command -v apt-get >/dev/null &&
        "${root[@]}" apt-get update -qq &&
        "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# Change to the lesson's folder, with its npm packages as the lock file has them.
enter_lesson() {
    cd "$1/crates/realbm-pages" || return
    command -v npm >/dev/null || install_debian nodejs npm || true
    if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null; then
        echo "error: the lesson's checks need Node.js 20 or later, with npm" >&2
        return 1
    fi
    if ! cmp -s package-lock.json node_modules/.installed-from; then
        npm ci --no-audit --no-fund
        cp package-lock.json node_modules/.installed-from
    fi
}

find_browser() {
    command -v chromium || command -v chromium-browser || command -v google-chrome || true
}

# Export CHROMIUM, installing a browser if there is none. Left unset, it means Playwright's own.
choose_browser() {
    CHROMIUM=${CHROMIUM:-$(find_browser)}
    if [[ -z $CHROMIUM ]] && install_debian chromium fonts-liberation; then
        CHROMIUM=$(find_browser)
    fi
    if [[ -n $CHROMIUM ]]; then
        export CHROMIUM
    else
        unset CHROMIUM
        npx playwright install --only-shell chromium
    fi
}
