#!/usr/bin/env node
// The command of a copy that was installed from a git URL, which bundles the packages.
import "../../node_modules/surgkit/bin/surgkit.js";
