import { one } from "../lib/dom.js";
import { Settings } from "../lib/settings.js";
import { mountCost } from "./figure.js";
import { mountMeasurement } from "./measure.js";

const settings = Settings.ofPage();
mountMeasurement(
  one(document, "#measure"),
  one(document, "#results"),
  settings,
  mountCost(one(document, "#cost"), settings),
);
