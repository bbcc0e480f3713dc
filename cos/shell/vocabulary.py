"""The words by which commands say what they do, and the tools that depart from the custom."""

from __future__ import annotations

from cos.shell.options import table

# Verbs. They are also looked for within names such as `lint:fix`, `spotlessApply` or `gen_api.py`.

# These undo a writing verb beside them, as in `format:check` and `migrate status`.
LOOKING = table("""
    check checks status list ls show info help verify validate dry diff history outdated why
    describe view print search explain current pending clear
""")
# These end the search for a verb: what follows names a test or a target.
RUNNING = table("""
    test tests t spec e2e lint vet expand typecheck analyze analyse build compile bench benchmark
    serve start dev preview logs doc docs tree graph query plan eval console shell config cache
    clean publish deploy login push watch report inspect debug scan env version
""")
REWRITING = table("""
    fmt format reformat fix autofix autocorrect correct prettify prettier beautify codemod rewrite
    revert refactor modernize replace apply write sort optimize optimise minify normalize organize
    staged encrypt decrypt
""")
CREATING = table("""
    add install i ci uninstall remove rm un update up upgrade autoupdate bump lock sync tidy vendor
    dedupe prune link unlink require get use pin init initialize new create generate gen g regen
    regenerate codegen scaffold make makemigrations makemessages squashmigrations startapp
    startproject migrate migration revision rollback destroy delete rename move set edit extract
    accept approve bless eject bootstrap setup download fetch pull import convert dump patch
    put promote wrapper binstubs annotate release changeset collectstatic compilemessages quickstart
    record baseline shrinkwrap
""")
WRITING = REWRITING | CREATING
# Few programs whose names begin so do anything else.
STARTS_OF_NAMES = ("fix", "annotate", "bump", "upgrade", "scaffold")
# Words that begin so only look like `gen` or `fix` run together with another.
NO_COMPOUNDS = (
    *("gene", "geni", "geno", "genre", "gent", "genu", "gender"),
    *("prefix", "suffix", "infix", "postfix", "hotfix", "bugfix"),
)
# After one of the nouns, these verbs are not about files, as in `db:create` and `store prune`.
NOT_FILES = table("db database store cache cluster container image volume bucket queue secret")
MANAGING = table("create add set update up upgrade setup prune remove rm delete destroy import")
# These give a tool for migrations a new one to write.
AUTHORING = table("add create make new generate dev")
VERSION_STEPS = table("""
    major minor patch premajor preminor prepatch prerelease bump new-version from-git
""")
# Alone, these mean something else in too many names.
ONLY_AS_WHOLE_WORDS = table("i g t ci un up get use set make link lock release import record patch")

# Options, without their dashes.

DRY_OPTIONS = table("""
    help version dry-run dryrun dry check check-only checkonly diff list-different lint test
    verify verify-no-changes no-write no-fix noEmit stdout validate print-config show plan sql
""")
REWRITING_OPTIONS = table("""
    fix fix-only fix-all fix-layout write write-changes in-place inplace apply apply-unsafe replace
    autofix auto-fix autocorrect autocorrect-all auto-correct auto-correct-all update-all overwrite
    reformat alter add-noqa add-ignore
""")
CREATING_OPTIONS = table("""
    init update updateSnapshot bless accept regen regenerate force-regen generate autogenerate
    auto-gen-config generate-baseline migrate save
""")
# An option with one word of each renews files that the project keeps, as `--write-locks` does.
KEPT_RESULTS = table("snapshot snapshots golden goldens baseline snap expected lock locks")
RENEWING = table("update write regen accept fix create generate")
OUTPUT_OPTIONS = table("""
    o out output outfile out-file output-file outdir out-dir output-dir output-path outDir outFile
    dest destination keyout output-directory
""")
FOLDER_OPTIONS = ("-C", "--directory", "--cwd", "--prefix", "--dir", "-chdir", "--working-dir")
# Options whose value could be taken for a verb or for a file to change.
VALUED_OPTIONS = """
    -C --directory --cwd --prefix --dir --filter --workspace --config -c --project -p --package -f
    --file --manifest-path --ignore-path --exclude --ignore --select --ext -k -m -x -pl --tests
    --name -n --profile --format --rule --pattern --rewrite --settings -scheme --grep --parser
"""

# Tools.

# They work on servers, on the machine or on their own data, whatever their verbs say.
ELSEWHERE = table("""
    kubectl oc minikube kind k3d aws gcloud gsutil az gh glab heroku fly flyctl vercel netlify
    railway brew apt apt-get apt-cache dnf yum apk pacman snap port dpkg systemctl service
    launchctl journalctl defaults crontab ssh ssh-add psql mysql mongosh redis-cli createdb dropdb
    pg_ctl pm2 supervisorctl tmux screen rustup nvm fnm pyenv rbenv asdf sdk pipx gem conda mamba
    micromamba pip pip3 adb simctl ip ifconfig nc ping http xh open pkill killall ansible
    ansible-playbook vault consul ollama colima corepack code update-alternatives trap unset ulimit
    mktemp shopt setopt hash umask lsb_release
""")
# They test, check or build. Their operands are no verbs, and their output is no source.
CHECKERS = table("""
    pytest py.test unittest nose2 jest mocha ava tap karma rspec phpunit pest bats ctest mypy
    pyright basedpyright pylint flake8 pyflakes pycodestyle bandit tsc vue-tsc eslint stylelint
    shellcheck hadolint yamllint actionlint gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc
    ghc nvcc as ld cmake ninja xcodebuild msbuild esbuild webpack rollup tsup swc babel
    vitest py_compile compileall sphinx-build valgrind gdb lldb strace perf hyperfine nm objdump
    readelf ts-prune uvicorn gunicorn cProfile timeit pdb pydoc doctest coverage
""")
# Each operand is a task of its own. Here `install` ends a build, and adds no package.
TASK_RUNNERS = table("make gmake gradle gradlew mvn mvnw sbt just task rake turbo mage ant lein")
NODE_MANAGERS = table("npm pnpm yarn bun")
# The project defines tasks for them, whose text can be looked up.
KEEPERS_OF_TASKS = NODE_MANAGERS | table("""
    make gmake just task tox nox invoke inv poe pdm hatch pixi rye pipenv mise deno composer turbo
    lerna run-s run-p npm-run-all
""")
# Their `migrate` changes a database. Other tools mean a change of code by it.
MIGRATORS = table("""
    manage.py django-admin django artisan console knex sequelize sequelize-cli sqlx flyway
    liquibase goose dbmate migrate drizzle-kit mix
""")
# They write whatever their arguments are, and have no verb that says so.
GENERATORS = table("""
    cookiecutter copier degit yo ctags pip-compile wire mockery stringer helm-docs patch-package
    addlicense typesync orval kubb pipreqs standard-version commit-and-tag-version release-it
""")
# They prepare the machine, or the project's own files. Only the task's text tells which.
PREPARING = table("setup bootstrap init sync")

_PYTHON = (".py", ".pyi", ".ipynb")
_C = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
# They rewrite their operands unless told otherwise. So does any tool with `fmt` in its name...
FORMATTERS = table("""
    black blue isort pyupgrade autotyping nbstripout pint phpcbf stylua rector jscodeshift
    buildifier fourmolu csharpier astyle djhtml sort-package-json reorder-python-imports doctoc
    pycln darker rufo pyink
""")
# ...except these, which print the result unless they get the short option for "in place".
IN_PLACE_OPTIONS = {
    **dict.fromkeys(table("gofmt gofumpt goimports golines shfmt prettier 2to3"), "w"),
    **dict.fromkeys(table("codespell typos misspell buf"), "w"),
    **dict.fromkeys(table("clang-format cmake-format swift-format ocamlformat jsonnetfmt"), "i"),
    **dict.fromkeys(table("yapf autopep8 autoflake docformatter yq tomlq comby ormolu sops"), "i"),
    **dict.fromkeys(table("rubocop standardrb"), "aAx"),
    **dict.fromkeys(table("ast-grep sg"), "U"),
    "google-java-format": "ir",
    "ktlint": "F",
    "perltidy": "b",
    "semgrep": "a",
    "markdownlint": "f",
}
UPDATE_WITH_U = table("jest vitest playwright ava ncu npm-check-updates npm pnpm yarn bun")
# The files that a tool can rewrite, where that is one language.
ENDINGS = {
    **dict.fromkeys(table("ruff black blue isort pyupgrade yapf autopep8 autoflake 2to3"), _PYTHON),
    **dict.fromkeys(table("go gofmt gofumpt goimports golines golangci-lint"), (".go",)),
    **dict.fromkeys(table("cargo rustfmt"), (".rs",)),
    **dict.fromkeys(table("eslint oxlint jscodeshift"), _SCRIPTS),
    **dict.fromkeys(table("clang-format clang-tidy"), _C),
    **dict.fromkeys(table("rubocop standardrb"), (".rb", ".rake", ".gemspec", "Gemfile")),
    **dict.fromkeys(table("pint phpcbf php-cs-fixer rector"), (".php",)),
    **dict.fromkeys(table("terraform tofu"), (".tf", ".tfvars", ".hcl")),
    **dict.fromkeys(table("swiftformat swift-format swiftlint"), (".swift",)),
    **dict.fromkeys(table("dart flutter"), (".dart",)),
    **dict.fromkeys(table("markdownlint markdownlint-cli2 mdformat"), (".md",)),
    "dotnet": (".cs", ".vb", ".fs"),
    "mix": (".ex", ".exs", ".heex"),
    "ktlint": (".kt", ".kts"),
    "shfmt": (".sh", ".bash"),
    "stylua": (".lua",),
    "zig": (".zig", ".zon"),
}
# Where a package manager notes a package that is added or removed.
MANIFESTS = {
    **dict.fromkeys(table("npm pnpm yarn bun"), "package.json"),
    **dict.fromkeys(table("uv poetry pdm rye"), "pyproject.toml"),
    **dict.fromkeys(table("dart flutter"), "pubspec.yaml"),
    "bundle": "Gemfile",
    "cargo": "Cargo.toml",
    "composer": "composer.json",
    "go": "go.mod",
    "pipenv": "Pipfile",
}
# Calls whose verbs mislead, by their first words.
WRITING_CALLS = (
    *("gh pr checkout", "gh repo clone", "gh release download", "gh run download"),
    *("pip download", "dvc repro", "cargo sqlx prepare"),
    *("dart run build_runner", "flutter pub run build_runner", "bundle config set"),
    *("towncrier build", "artisan vendor:publish", "console doctrine:migrations:diff", "cog -r"),
    *("uv python pin ", "alembic merge"),
    *("semantic-release version", "mvn release:prepare", "mvnw release:prepare"),
)
FREE_CALLS = (
    *("go install", "cargo install", "cargo fetch", "go mod download", "cargo run"),
    *("dotnet run", "swift run", "uv tool", "uv python", "uv pip", "uv self", "npm get"),
    *("terraform apply", "terraform destroy", "terraform output", "terraform state", "tofu apply"),
    *("helm install", "helm upgrade", "helm uninstall", "helm get", "helm repo", "helm rollback"),
    *("helm template", "npm pkg get", "playwright install", "pulumi up", "dotnet restore"),
    *("prisma migrate deploy", "alembic upgrade", "alembic downgrade", "vagrant up"),
    *("manage.py sqlmigrate", "ssh-keygen -l", "ssh-keygen -y", "ssh-keygen -R", "ssh-keygen -F"),
    *("venv ", "virtualenv ", "uv venv", "composer dump-autoload", "setup.py build"),
    *("prisma generate", "tflint --init", "npm link", "artisan optimize", "bundle audit"),
)

_SEPARATORS = str.maketrans(":-_./", "     ")


def parts(name: str) -> list[str]:
    """The words in a name such as `lint:fix` or `spotlessApply`."""
    spaced = ""
    for letter in name:
        if letter.isupper():
            spaced += " "
        spaced += letter
    return spaced.lower().translate(_SEPARATORS).split()
