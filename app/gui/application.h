#pragma once

namespace graphstep {

/// Names the application, and undoes what constructing it did to the C locale. Call it straight after that.
void prepareApplication();

}  // namespace graphstep
