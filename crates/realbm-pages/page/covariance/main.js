import { one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountChains } from "./chains.js";
import { mountCovariance } from "./figure.js";
import { mountTails } from "./tails.js";

const settings = Settings.ofPage();
const showDensity = mountChains(one(document, "#chains"), settings);
mountCovariance(one(document, "#covariance"), settings, showDensity);
mountTails(one(document, "#tails"), settings);
