import { one, show } from "../lib/dom.js";

show(one(document, "main"), { path: location.pathname });
