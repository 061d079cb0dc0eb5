from befund.cli import main

raise SystemExit(main())
