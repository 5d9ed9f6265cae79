from sqlkiln_apply.cli import main

raise SystemExit(main())
