# Copy this to .github/workflows/eval.yml, and change the two steps marked "Yours".
# Release criteria, if you have any, go in release.toml at the top of the repository.
name: Eval
on:
  push:
    branches: [main]
  pull_request:
permissions:
  actions: read
  contents: read
  pull-requests: write
concurrency:
  group: eval-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
jobs:
  eval:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install evalstats # Yours: the address of its repository
        run: pip install git+URL
      - name: Run the eval # Yours: write the results into this folder
        run: ./run-eval --output results

      - name: Keep main's results as the baseline
        if: github.event_name == 'push'
        uses: actions/upload-artifact@v4
        with:
          name: eval-results
          path: results
          if-no-files-found: error

      - name: Fetch main's baseline
        if: github.event_name == 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch main --event push \
            --status success --limit 1 --json databaseId --jq '.[].databaseId')
          if [ -z "$run" ]; then
            echo "::error::There is no baseline yet. Let this workflow run on main first."
            exit 1
          fi
          gh run download "$run" --name eval-results --dir baseline

      - name: Take main's criteria # So that a pull request cannot lower its own bar
        if: github.event_name == 'pull_request'
        run: |
          git fetch --depth 1 origin main
          if git cat-file -e FETCH_HEAD:release.toml; then git checkout FETCH_HEAD -- release.toml; fi

      - name: Compare
        if: github.event_name == 'pull_request'
        run: |
          gate=(--gate)
          if [ -f release.toml ]; then gate=(--criteria release.toml); fi
          evalstats compare baseline results "${gate[@]}" --markdown - | tee review.md >> "$GITHUB_STEP_SUMMARY"

      # Whether or not the gate passed. A fork's token cannot comment, so it has only the summary.
      - name: Update the comment
        if: >-
          !cancelled() && hashFiles('review.md') != ''
          && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          MARK: <!-- evalstats -->
        run: |
          [ -s review.md ] || echo "The runs could not be compared: see the log." > review.md
          { echo "$MARK"; cat review.md; } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api "$issues/$NUMBER/comments" --paginate --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [ -n "$ids" ]; then
            gh api "$issues/comments/${ids%%$'\n'*}" --method PATCH --field body=@comment.md --silent
          else
            gh api "$issues/$NUMBER/comments" --field body=@comment.md --silent
          fi
