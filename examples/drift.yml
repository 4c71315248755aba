# Opens a pull request when the source has drifted. Copy it to .github/workflows/.
#
# The default token can open pull requests only if Settings > Actions > General has "Allow GitHub Actions
# to create and approve pull requests", and they start no workflows. A DRIFT_TOKEN secret has neither limit.
name: Source drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: source-drift

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          token: ${{ secrets.DRIFT_TOKEN || github.token }}
      - run: cargo install --locked --git "$REPOSITORY" lastrow
        env:
          REPOSITORY: ${{ vars.LASTROW_REPOSITORY }}
      - name: Propose a migration
        env:
          LASTROW_PASSWORD: ${{ secrets.SOURCE_PASSWORD }}
          GH_TOKEN: ${{ secrets.DRIFT_TOKEN || github.token }}
        run: |
          # An open pull request is continued, so that its reviewers' commits are kept.
          open_branch=$(gh pr list --limit 1000 --json headRefName,isCrossRepository --jq \
            'map(select(.isCrossRepository | not).headRefName | select(startswith("source-drift-")))[0] // ""')
          branch=${open_branch:-source-drift-$GITHUB_RUN_ID}
          if [ -n "$open_branch" ]; then
            git fetch origin "$branch"
            git switch --create "$branch" FETCH_HEAD
          else
            git switch --create "$branch"
          fi

          if lastrow check --format markdown >"$RUNNER_TEMP/drift.md"; then exit 0; fi
          cat "$RUNNER_TEMP/drift.md" >>"$GITHUB_STEP_SUMMARY"
          lastrow migrate # fails the job if a change is ambiguous
          git add --all
          git -c user.name=lastrow -c user.email=lastrow@example.invalid commit -m "Migrate to the source's schema"
          git push origin "$branch"

          if [ -n "$open_branch" ]; then
            gh pr comment "$branch" --body-file "$RUNNER_TEMP/drift.md"
          elif ! gh pr create --head "$branch" --title "Source drift" --body-file "$RUNNER_TEMP/drift.md"; then
            echo "::error::Pushed $branch, but cannot open a pull request. Set DRIFT_TOKEN, or allow Actions to create them."
            exit 1
          fi
