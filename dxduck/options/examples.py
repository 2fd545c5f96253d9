"""Each command's examples for --help and its docstring, on the files that `dxduck demo` makes."""

_ARGUMENTS = {
    "demo": ["my-folder"],
    "build": ["readers.toml"],
    "evaluate": ["screening.csv --label heart_failure --score ecg_model --score risk_score"],
    "load": [
        "study.duckdb final_diagnoses.csv --role reference",
        "study.duckdb program.csv physicians.csv",
        "ecg.duckdb screening.csv --layout binary --label heart_failure --score ecg_model",
        "llm.duckdb llm_truth.csv --role reference",
        "llm.duckdb llm_answers.csv --layout prose --source-column model",
    ],
    "cases": ["demo.duckdb cases.csv --attribute age --attribute sex"],
    "codes": ["demo.duckdb aliases.csv --kind aliases"],
    "judges": ["llm.duckdb --show agreement"],
    "cutoff": ["demo.duckdb program --threshold 0.3 --top 10"],
    "set": ["demo.duckdb physicians --absent skip"],
    "combine": ["demo.duckdb both program physicians --rule intersection"],
    "cohort": ['demo.duckdb older "age >= 65"'],
    "design": ["demo.duckdb --strata site", "demo.duckdb --clear"],
    "sources": ["demo.duckdb"],
    "remove": ['demo.duckdb "program and physicians"'],
    "validate": ["demo.duckdb --draft-aliases draft.csv"],
    "upgrade": ["demo.duckdb"],
    "judge": [
        "llm.duckdb --rules",
        "llm.duckdb --ontology llm_diseases.obo --credit descendant",
        "llm.duckdb --server http://localhost:8080/v1 --model my-model --dry-run",
    ],
    "review": [
        "llm.duckdb -o review.html --judge ann --answers --sample 40",
        "llm.duckdb -o to_fill.xlsx --judge reviewer --sample 40",
        "llm.duckdb -o third.html --judge carl --between ann,bob",
    ],
    "verdicts": ["llm.duckdb llm_audit.csv --judge reviewer"],
    "summary": ["demo.duckdb --ci", 'demo.duckdb --by sex --where "age >= 65"'],
    "errors": ["llm.duckdb --source large --top 3", "demo.duckdb --missed-by-all"],
    "flow": ['demo.duckdb --where "age >= 65"'],
    "indeterminate": ["ecg.duckdb --ci"],
    "diagnoses": ["demo.duckdb --source program --diagnosis COPD --ci"],
    "curve": ["demo.duckdb --source program --basis rank"],
    "agreement": ["demo.duckdb program physicians"],
    "sql": ['demo.duckdb "select source, sensitivity, ppv from summary"'],
    "compare": ["demo.duckdb program physicians --metric sensitivity --metric ppv"],
    "claims": ["demo.duckdb \"sensitivity('program') - sensitivity('physicians') > -0.05\""],
    "leaderboard": ["demo.duckdb --metric comprehensiveness"],
    "test": [
        "demo.duckdb \"select n_test, n_reference from case_metrics where source = 'program'\""
    ],
    "on-curve": ["demo.duckdb program physicians"],
    "threshold": ["demo.duckdb program --min-recall 0.4"],
    "diff": ["demo.duckdb physicians program --fail-on sensitivity"],
    "plan": [
        "--sensitivity 0.9 --prevalence 0.2 --margin 0.05",
        "--proportion 0.7 --difference 0.1 --discordant 0.25",
        "demo.duckdb --source program --metric top3 --margin 0.05",
    ],
    "report": ["demo.duckdb -o report.html", "demo.duckdb -o report.docx"],
    "plot": ["demo.duckdb roc -o roc.pdf"],
    "publish": ["demo.duckdb snapshot.duckdb --no-cases"],
    "export": ["demo.duckdb for-postgres --dialect postgres"],
    "dictionary": ["summary"],
    "measures": ["--format csv"],
}
EXAMPLES = {
    name: [f"dxduck {name} {each}" for each in examples] for name, examples in _ARGUMENTS.items()
}
