from hushfilter.cli import main

raise SystemExit(main())
