/** Starts a page that has tables and no other views. */

import { setUpTables } from "./table.js";

setUpTables({ placeOf: () => undefined, canShow: () => false, show: () => {} });
