import { setUpListen } from "./listen/panel.js";
import { setUpSearch, showWhetherIndexed } from "./search/panel.js";
import { watchServer } from "./server.js";
import { setUpSpeak } from "./speak/panel.js";
import { keepFields } from "./storage.js";
import { setUpTabs } from "./tabs.js";

keepFields();
setUpTabs();
setUpSpeak();
setUpListen();
setUpSearch();
watchServer(({ index }) => showWhetherIndexed(index));
