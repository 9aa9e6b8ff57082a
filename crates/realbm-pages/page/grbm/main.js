import { one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountGrbm } from "./figure.js";

mountGrbm(one(document, "#grbm"), Settings.ofPage());
